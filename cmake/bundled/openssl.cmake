# TLS 1.2 and 1.3 with today's ciphers, and the signatures of tokens. It reads no openssl.cnf and loads no module.

find_program(MAKE NAMES gmake make REQUIRED)
find_program(PERL perl REQUIRED)
set(left_out
    apps argon2 aria async autoload-config bf blake2 camellia cast cmac cmp cms comp ct dgram docs dsa dso dtls ec2m
    engine filenames gost http idea integrity-only-ciphers legacy makedepend md4 mdc2 ml-dsa module nextprotoneg ocb psk
    quic rc2 rc4 rfc3779 rmd160 scrypt seed shared siphash siv slh-dsa sm2 sm3 sm4 srp srtp ssl-trace tests thread-pool
    tls1 tls1_1 ts ui-console whirlpool)
list(TRANSFORM left_out PREPEND no-)

set(settings /etc/ssl)
if(WIN32)
    set(platform mingw64)
    set(settings C:/Windows/System32/ssl) # a folder that users cannot create
    set(system ws2_32 crypt32 bcrypt)
elseif(APPLE)
    set(platform darwin64-${CMAKE_SYSTEM_PROCESSOR})
    string(APPEND CMAKE_C_FLAGS_RELEASE " -DOPENSSL_NO_APPLE_CRYPTO_RANDOM") # getentropy needs no SDK
elseif(CMAKE_CROSSCOMPILING)
    set(platform linux-${CMAKE_SYSTEM_PROCESSOR})
endif()

include(ProcessorCount)
ProcessorCount(jobs)
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
    set(jobs $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
endif()

# openssl_roots.c takes the place of the two functions that are renamed here.
set(renamed "${CMAKE_C_FLAGS_RELEASE} -DX509_STORE_set_default_paths=configured_roots")
string(APPEND renamed " -DX509_STORE_set_default_paths_ex=configured_roots_ex")
set(work ${PROJECT_BINARY_DIR}/openssl)
file(MAKE_DIRECTORY ${work})
add_custom_command(OUTPUT ${work}/libssl.a ${work}/libcrypto.a WORKING_DIRECTORY ${work} VERBATIM
    COMMAND ${PERL} ${SOURCE}/Configure ${platform} ${left_out} --openssldir=${settings}
            CC=${CMAKE_C_COMPILER} AR=${CMAKE_AR} RANLIB=${CMAKE_RANLIB} CFLAGS=${CMAKE_C_FLAGS_RELEASE}
    COMMAND ${MAKE} -j${jobs} build_generated
    COMMAND ${MAKE} CFLAGS=${renamed} crypto/x509/libcrypto-lib-x509_d2.$<IF:$<BOOL:${WIN32}>,obj,o>
    COMMAND ${MAKE} -j${jobs} libssl.a libcrypto.a)
add_custom_target(openssl DEPENDS ${work}/libssl.a ${work}/libcrypto.a)

add_library(roots OBJECT openssl_roots.c)
target_include_directories(roots PRIVATE ${work}/include ${SOURCE}/include)
add_dependencies(roots openssl)
add_custom_target(add_roots ALL COMMAND ${CMAKE_AR} rs ${work}/libcrypto.a $<TARGET_OBJECTS:roots> VERBATIM)
add_dependencies(add_roots roots)

install(DIRECTORY ${SOURCE}/include/openssl ${work}/include/openssl TYPE INCLUDE FILES_MATCHING PATTERN *.h)
provide(FILES ${work}/libssl.a ${work}/libcrypto.a SYSTEM ${system})
