//! Internal to wavelift, with no stable interface: IR to IR that a target can select
