//! `KCCLaunchProcessor`.

super::stock_class! {
    ns_kcc::launch_table => Launch;
    /// Throws a [KCC] once, as it begins to act on it: a jump pad.
    KCCLaunchProcessor
}
