//! Plans the runs of an experiment and carries them out.
