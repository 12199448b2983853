//! Internal to wavelift, with no stable interface: the checking simulator
