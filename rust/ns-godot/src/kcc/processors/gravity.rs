//! `KCCGravityProcessor`.

super::stock_class! {
    ns_kcc::gravity_table => Gravity;
    /// Replaces the gravity on a [KCC]: a gravity zone or a planet.
    ///
    /// Of several, only the first runs.
    KCCGravityProcessor {
        /// For [member mode]: gravity points along [member direction].
        #[constant]
        const MODE_DIRECTION: i32 = ns_kcc::stock::GravityMode::Direction as i32;
        /// For [member mode]: gravity points to [member center].
        #[constant]
        const MODE_POINT: i32 = ns_kcc::stock::GravityMode::Point as i32;
    }
}
