//! `KCCPlatformProcessor`.

super::stock_class! {
    ns_kcc::platform_table => Platform;
    /// Lets a [KCC] ride any body that moves, and conveyors.
    ///
    /// Move a platform in the physics process: from [method Node._physics_process], or with a tween or an animation in physics mode. A conveyor is a [StaticBody3D] with a constant velocity.
    KCCPlatformProcessor
}
