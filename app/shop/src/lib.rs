//! The demo shop: a simulated system to run experiments on.
