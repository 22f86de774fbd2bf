//! The class `NsSurface`.

use godot::prelude::*;
use ns_vehicle::wheel::Surface;

use crate::support::settings::{Configured, settings_class};

settings_class! {
    ns_vehicle::surface_table => Surface;
    /// A kind of ground, such as gravel or ice. An [NsSurfaceProvider] puts it on a body, a shape or a zone.
    ///
    /// It changes how wheels grip and roll. Wheels and characters both report the one that they are on. The folder [code]surfaces[/code] has tarmac, gravel, grass, mud and ice.
    /// ```gdscript
    /// extends KCC
    ///
    /// func play_footstep() -> void:
    ///     var surface := get_surface()
    ///     var tag := surface.tag if surface else &"tarmac"
    ///     print("Play the footstep sound for %s" % tag)
    /// ```
    #[class(init, tool, base = Resource)]
    pub struct NsSurface {
        /// A name by which a game chooses its sounds.
        #[export]
        tag: StringName,
        /// The colour of the dust that wheels raise. A surface with none, which is an alpha of 0, is a hard one: tyres squeal and smoke on it.
        #[export]
        #[init(val = Color::TRANSPARENT_BLACK)]
        dust_color: Color,
    }
}

impl Configured for NsSurface {}

#[godot_api]
impl NsSurface {}

impl NsSurface {
    pub fn values(&self) -> Surface {
        self.settings.get()
    }
}
