# Needs only the HTTP client of src/net, and OpenSSL for key pairs.
