// Like jemalloc, this library needs much of the storage that is laid out when a thread starts.

__attribute__((tls_model("initial-exec"))) static __thread char cache[4096];

char *thread_cache(void) { return cache; }
