//! What a setting allows, and how an inspector should offer it.

use std::fmt;

/// The values that a setting accepts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limits {
    /// Every value of the type. Numbers must still be finite.
    Unlimited,
    /// A number, or each number of a vector or list, within a range.
    Range(Range),
    /// A bit mask of physics layers.
    Layers,
    /// A bit mask with one bit for each name, lowest first.
    Flags(&'static [&'static str]),
}

/// A closed range, in the unit that a designer sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// Where an inspector's slider ends; greater values, up to `max`, can be typed.
    pub slider_max: f64,
    /// The unit's symbol. It is empty for a plain number.
    pub unit: &'static str,
    /// Whether the value is stored in radians. The bounds here, and the inspector, are then in degrees.
    pub is_angle: bool,
}

/// The limits of a bool, a choice, a text, or a number that has no bounds.
pub const fn unlimited() -> Limits {
    Limits::Unlimited
}

/// The limits of a mask of physics layers.
pub const fn layers() -> Limits {
    Limits::Layers
}

/// The limits of a mask with one bit for each name, lowest first.
pub const fn flags(names: &'static [&'static str]) -> Limits {
    Limits::Flags(names)
}

/// The limits of a number from `min` to `max`, both included.
pub const fn range(min: f64, max: f64, unit: &'static str) -> Limits {
    Limits::Range(Range { min, max, slider_max: max, unit, is_angle: false })
}

/// The limits of an angle that is stored in radians. `min` and `max` are in degrees.
pub const fn angle(min: f64, max: f64) -> Limits {
    Limits::Range(Range { min, max, slider_max: max, unit: "°", is_angle: true })
}

impl Limits {
    /// Ends the inspector's slider at `slider_max`. Use it if most of the range is seldom useful.
    pub const fn slider(mut self, slider_max: f64) -> Self {
        if let Self::Range(range) = &mut self {
            range.slider_max = slider_max;
        }
        self
    }

    /// Shows another unit, such as "°/s" for an angular speed.
    pub const fn unit(mut self, unit: &'static str) -> Self {
        if let Self::Range(range) = &mut self {
            range.unit = unit;
        }
        self
    }

    /// Whether `number` is finite and in range.
    pub fn allows(&self, number: f32) -> bool {
        match self {
            // The bounds are rounded as the value was, so that a bound itself is allowed.
            Self::Range(range) => {
                let (min, max) = range.stored_bounds();
                (min as f32..=max as f32).contains(&number)
            }
            Self::Flags(names) => (0.0..(1_u64 << names.len()) as f32).contains(&number),
            Self::Unlimited | Self::Layers => number.is_finite(),
        }
    }
}

impl Range {
    /// The bounds in the unit that the value is stored in.
    pub fn stored_bounds(&self) -> (f64, f64) {
        if self.is_angle {
            (self.min.to_radians(), self.max.to_radians())
        } else {
            (self.min, self.max)
        }
    }
}

/// Completes the sentence "it must be …".
impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unlimited => write!(f, "finite"),
            Self::Layers => write!(f, "a mask of 32 layers"),
            Self::Flags(names) => write!(f, "a mask of the flags {}", names.join(", ")),
            Self::Range(range @ Range { min, max, unit, is_angle: true, .. }) => {
                let (low, high) = range.stored_bounds();
                write!(f, "from {low:.3} to {high:.3} in radians ({min}{unit} to {max}{unit})")
            }
            Self::Range(Range { min, max, unit: "", .. }) => write!(f, "from {min} to {max}"),
            Self::Range(Range { min, max, unit, .. }) => write!(f, "from {min} to {max} {unit}"),
        }
    }
}
