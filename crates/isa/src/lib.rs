//! Internal to wavelift, with no stable interface: processors, instructions and their encodings
