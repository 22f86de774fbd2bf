//! `KCCCrouchProcessor`.

super::stock_class! {
    ns_kcc::crouch_table => Crouch;
    /// Keeps a [KCC] low while its input [code]crouch[/code] is true, and then until it has room to stand.
    KCCCrouchProcessor
}
