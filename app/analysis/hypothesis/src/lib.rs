//! Decides whether a recording bears out a hypothesis.
