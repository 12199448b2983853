//! Internal to wavelift, with no stable interface: target-independent optimisation
