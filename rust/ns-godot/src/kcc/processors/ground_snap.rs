//! `KCCGroundSnapProcessor`.

super::stock_class! {
    ns_kcc::ground_snap_table => GroundSnap;
    /// Keeps a [KCC] on the ground down stairs and over crests, and lets it go at ledges.
    KCCGroundSnapProcessor
}
