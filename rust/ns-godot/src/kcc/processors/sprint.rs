//! `KCCSprintProcessor`.

super::stock_class! {
    ns_kcc::sprint_table => Sprint;
    /// Speeds a [KCC] up while its input [code]sprint[/code] is true, unless it crouches.
    KCCSprintProcessor
}
