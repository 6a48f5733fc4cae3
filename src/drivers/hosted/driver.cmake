# Hosted services speak REST through the shared HTTP client, and their tools are in prebuilt/types.
