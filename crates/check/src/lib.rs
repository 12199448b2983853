//! Internal to wavelift, with no stable interface: finds missing waits and wait states
