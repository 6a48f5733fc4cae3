# HTTP/1.1 over OpenSSL, with proxies and gzip. The certificate roots are OpenSSL's default ones.

foreach(part ALTSVC AWS BINDLOCAL DOH GETOPTIONS HSTS INSTALL KERBEROS_AUTH MIME NEGOTIATE_AUTH NETRC NTLM
             OPENSSL_AUTO_LOAD_CONFIG SRP WEBSOCKETS)
    set(CURL_DISABLE_${part} ON CACHE BOOL "")
endforeach()
foreach(switch BUILD_CURL_EXE BUILD_EXAMPLES BUILD_LIBCURL_DOCS BUILD_MISC_DOCS BUILD_TESTING CURL_BROTLI CURL_USE_LIBPSL
               CURL_USE_LIBSSH2 CURL_USE_PKGCONFIG CURL_ZSTD ENABLE_CURL_MANUAL PICKY_COMPILER USE_LIBIDN2 USE_NGHTTP2)
    set(${switch} OFF CACHE BOOL "")
endforeach()
foreach(switch CURL_CA_FALLBACK CURL_USE_OPENSSL CURL_ZLIB HTTP_ONLY)
    set(${switch} ON CACHE BOOL "")
endforeach()
set(CURL_CA_BUNDLE none CACHE STRING "")
set(CURL_CA_PATH none CACHE STRING "")
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(APPLE)
    set(_CURL_PREFILL ON CACHE BOOL "") # known answers in place of checks; on Linux they would be glibc's
    # For IPv6 it asks for Apple's frameworks, which only an SDK has, and which serve only NAT64 networks.
    set(ENABLE_IPV6 OFF CACHE BOOL "")
    add_compile_definitions(USE_IPV6 HAVE_SOCKADDR_IN6_SIN6_SCOPE_ID)
    file(CONFIGURE OUTPUT no_sdk/SystemConfiguration/SCDynamicStoreCopySpecific.h CONTENT
         "typedef void *CFDictionaryRef;\n#define SCDynamicStoreCopyProxies(store) NULL\n#define CFRelease(object)\n")
    include_directories(${PROJECT_BINARY_DIR}/no_sdk)
elseif(WIN32)
    set(system ws2_32 iphlpapi bcrypt crypt32)
endif()
add_subdirectory(${SOURCE} curl EXCLUDE_FROM_ALL)
install(DIRECTORY ${SOURCE}/include/curl TYPE INCLUDE FILES_MATCHING PATTERN *.h)
provide(libcurl_static DEFINITIONS CURL_STATICLIB SYSTEM ${system})
