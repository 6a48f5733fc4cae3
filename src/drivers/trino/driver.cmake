# Needs only the HTTP client of src/net.
