//! `KCCPushProcessor`.

super::stock_class! {
    ns_kcc::push_table => Push;
    /// Lets a [KCC] push the rigid bodies that it walks into.
    KCCPushProcessor
}
