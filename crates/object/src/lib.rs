//! Internal to wavelift, with no stable interface: AMD GPU code objects
