//! The proxies, between callers and services that each test starts on loopback.
