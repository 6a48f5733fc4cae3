# The libraries that can be bundled. Each is built by the recipe NAME.cmake in this folder.
#
#   ARCHIVE  a path below pool/main of a Debian mirror, and its SHA-256
#   PATCHES  the same for Debian's changes, of which the fixes are applied: those whose names match FIXES
#   ONLY     the folder of the archive that is the library, if it is not the whole
#   NEEDS    other libraries of this table
#   LICENSE  the files to reproduce in the notices
#
# A mirror keeps only current versions. docs/building.md says how to move a pin.

toolbox_source(curl VERSION 8.14.1 NEEDS openssl zlib LICENSE COPYING
    ARCHIVE c/curl/curl_8.14.1.orig.tar.gz
            6766ada7101d292b42b8b15681120acd68effa4a9660935853cf6d61f0d984d4
    PATCHES c/curl/curl_8.14.1-2+deb13u7.debian.tar.xz
            e0f627ee2b9ae61078b2835edc25c8b94a0b57e180a1bc72dd8636ef260c370b
    FIXES "^(CVE|cookie|curl_path|openssl)")
toolbox_source(freetds VERSION 1.3.17 LICENSE COPYING_LIB.txt
    ARCHIVE f/freetds/freetds_1.3.17+ds.orig.tar.xz
            7995b99e6e0b121002e59de2b7b4acf170af29b7098e01f884e695816027ed01)
toolbox_source(libevent VERSION 2.1.13 LICENSE LICENSE
    ARCHIVE libe/libevent/libevent_2.1.13-stable.orig.tar.gz
            f7e9383b8c0baa81b687e5b5eecc01beefaf1b19b64151d95ed61647fe7a315c)
toolbox_source(libyaml VERSION 0.2.5 LICENSE License
    ARCHIVE liby/libyaml/libyaml_0.2.5.orig.tar.gz
            fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e)
# llhttp's own source package holds TypeScript, and needs Node.js to make C of it. nghttp2's holds that C.
toolbox_source(llhttp VERSION 9.2.1 ONLY third-party/llhttp LICENSE LICENSE-MIT
    ARCHIVE n/nghttp2/nghttp2_1.64.0.orig.tar.gz
            b452dc69a1fcbc9375389b8b154175d8b7b125cdd713fc426774c2b79a1ebd77)
toolbox_source(mariadb VERSION 3.4.10 ONLY libmariadb NEEDS openssl zlib LICENSE COPYING.LIB
    ARCHIVE m/mariadb/mariadb_11.8.9+ds.orig.tar.xz
            af102b8ca599d764b74788a95ce14b737b17441811fea6e49392cf2890d2dc28)
toolbox_source(mongoc VERSION 1.30.4 NEEDS openssl utf8proc zlib LICENSE COPYING THIRD_PARTY_NOTICES
    ARCHIVE m/mongo-c-driver/mongo-c-driver_1.30.4.orig.tar.gz
            2883a6d61251b881530566d79cedc48de9694ff88f01bf2452306434d18cc74c
    PATCHES m/mongo-c-driver/mongo-c-driver_1.30.4-1+deb13u5.debian.tar.xz
            bdc36cfad7c3766a145b35dbfba39762b03b829271f785eb7f9ae37f44ff957c
    FIXES "CVE|CDRIVER")
toolbox_source(openssl VERSION 3.5.7 LICENSE LICENSE.txt
    ARCHIVE o/openssl/openssl_3.5.7.orig.tar.gz
            a8c0d28a529ca480f9f36cf5792e2cd21984552a3c8e4aa11a24aa31aeac98e8)
toolbox_source(pcre2 VERSION 10.46 LICENSE LICENCE.md
    ARCHIVE p/pcre2/pcre2_10.46.orig.tar.gz
            8d28d7f2c3b970c3a4bf3776bcbb5adfc923183ce74bc8df1ebaad8c1985bd07)
toolbox_source(pg_query VERSION 17-6.1.0 LICENSE LICENSE
    ARCHIVE libp/libpg-query/libpg-query_17-6.1.0.orig.tar.gz
            a3dc0e4084a23da35128d4e9809ff27241c29a44fde74ba40a378b33d2cdefe2)
toolbox_source(sqlite VERSION 3.46.1 LICENSE LICENSE.md
    ARCHIVE s/sqlite3/sqlite3_3.46.1.orig.tar.xz
            d0cdd2ece271b29e7ce18095745d892517ee26d0f270065b3a25c2e9eb11639c
    PATCHES s/sqlite3/sqlite3_3.46.1-7+deb13u2.debian.tar.xz
            59d33bc436258603702bb051d645743ab03612b82f79e7c7d638c65127c21261
    FIXES "CVE|fix")
toolbox_source(utf8proc VERSION 2.9.0 LICENSE LICENSE.md
    ARCHIVE u/utf8proc/utf8proc_2.9.0.orig.tar.gz
            18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1)
toolbox_source(yyjson VERSION 0.10.0 LICENSE LICENSE
    ARCHIVE y/yyjson/yyjson_0.10.0+ds.orig.tar.xz
            ae6fde69a193e10afab426ef13f113d6903446405f9db9ee98bfb572bd6c961a)
toolbox_source(zlib VERSION 1.3.1 LICENSE LICENSE
    ARCHIVE z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
            60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb)
