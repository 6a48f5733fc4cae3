# Needs no library: Bolt is ours, and ArcadeDB's SQL goes through the HTTP client.
