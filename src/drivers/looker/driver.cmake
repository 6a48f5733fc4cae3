# Needs only the HTTP client of src/net. Its tools are in prebuilt/types.
