//! `KCCStepUpProcessor`.

super::stock_class! {
    ns_kcc::step_up_table => StepUp;
    /// Lets a [KCC] walk up steps with no loss of speed.
    KCCStepUpProcessor
}
