# No test reads or fills the user's kernel cache.
set(ENV{BRAZE_CACHE_DIR} off)
