//! The settings of a view sensor.

use ns_core::{angle, choice, layers, range, table, unlimited};

choice! {
    /// Where a view sensor looks.
    pub enum ViewMode {
        /// Along the view source's -Z.
        Forward,
        /// From the camera through the mouse cursor.
        Cursor,
    }
}

choice! {
    /// What a view sensor sweeps along its line.
    pub enum TraceShape {
        /// Nothing: the line alone.
        Ray,
        /// A sphere.
        Sphere,
        /// A cube that turns with the view.
        Box,
    }
}

table! {
    /// How a user picks a target by looking at it.
    pub struct ViewSettings as view_table {
        /// Whether to look straight ahead from the view source, or under the mouse cursor.
        mode: ViewMode = ViewMode::Forward, unlimited();
        /// How far the trace goes past the user. A camera's distance behind the user is added.
        trace_distance: f32 = 5.0, range(0.01, 100000.0, "m").slider(20.0);
        /// The layers that the trace sees: those of usable things and of what hides them.
        collision_mask: u32 = u32::MAX, layers();
        /// A sphere or box also finds what the line itself just misses.
        trace_shape: TraceShape = TraceShape::Ray, unlimited();
        /// The sphere's radius, or half of the box's width.
        trace_radius: f32 = 0.15, range(0.001, 100.0, "m").slider(1.0);
        /// The time between traces. At 0 it is every tick.
        interval: f32 = 0.0, range(0.0, 3600.0, "s").slider(1.0);
        ["Aim assist"]
        /// When the line finds nothing to use, the nearest visible part within this angle of it
        /// is taken. 0 turns the assist off.
        assist_angle: f32 = 0.0, angle(0.0, 80.0).slider(30.0);
        /// The part found last time counts as this much nearer to the line.
        assist_stick: f32 = 2_f32.to_radians(), angle(0.0, 45.0).slider(10.0);
    }
}
