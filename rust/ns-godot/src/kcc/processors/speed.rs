//! `KCCSpeedProcessor`.

super::stock_class! {
    ns_kcc::speed_table => Speed;
    /// Slows a [KCC] down or speeds it up: mud in a zone, or a boost as a modifier.
    KCCSpeedProcessor
}
