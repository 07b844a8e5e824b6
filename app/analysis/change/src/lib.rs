//! Judges whether a change made a system less resilient.
