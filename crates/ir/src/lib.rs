//! Internal to wavelift, with no stable interface: the SSA form and its analyses
