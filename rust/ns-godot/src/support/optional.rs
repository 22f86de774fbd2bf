//! An argument of any type that a script may leave out.

use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;

/// A `Variant` parameter whose default is null: write `#[opt(default = Optional::null())]`.
///
/// godot-rust allows no default for a plain `Variant`, since that could hold something mutable.
#[derive(Clone, Debug)]
pub struct Optional(pub Variant);

impl Optional {
    pub fn null() -> Self {
        Self(Variant::nil())
    }
}

impl GodotConvert for Optional {
    type Via = Variant;

    fn godot_shape() -> GodotShape {
        Variant::godot_shape()
    }
}

impl ToGodot for Optional {
    type Pass = ByValue;

    fn to_godot(&self) -> Variant {
        self.0.clone()
    }
}

impl FromGodot for Optional {
    fn try_from_godot(via: Variant) -> Result<Self, ConvertError> {
        Ok(Self(via))
    }
}
