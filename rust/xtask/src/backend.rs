//! Starts Godot on a chosen physics backend.

use std::path::Path;
use std::process::Command;

use crate::godot::Godot;
use crate::workspace;

/// The environment variable from which Godot reads extra feature tags, separated by commas.
pub const FEATURE_TAGS_VARIABLE: &str = "GODOT_EDITOR_CUSTOM_FEATURES";

/// One of Godot's two 3D physics engines.
#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Jolt,
    Godot,
}

impl Backend {
    pub const ALL: [Self; 2] = [Self::Jolt, Self::Godot];

    /// The backend's name on the command line and in test results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Jolt => "jolt",
            Self::Godot => "godot",
        }
    }

    /// The value of the project setting `physics/3d/physics_engine`.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Jolt => "Jolt Physics",
            Self::Godot => "GodotPhysics3D",
        }
    }

    /// The feature tag that selects this backend. Each `project.godot` has an override of its
    /// physics engine for the tag.
    pub fn feature(self) -> &'static str {
        match self {
            Self::Jolt => "jolt",
            Self::Godot => "godot_physics",
        }
    }

    /// A headless run of `scene` that logs an error if it is not on this backend. `user://` goes
    /// under `home`, so that runs side by side share no file that they write.
    pub fn command(self, godot: &Godot, project: &Path, scene: &str, home: &Path) -> Command {
        let mut command = godot.headless(project);
        let main_loop = workspace::path("tests/runner/backend.gd");
        command.arg("--script").arg(main_loop).arg(scene);
        command.env("NS_BACKEND", self.name());
        command.env(FEATURE_TAGS_VARIABLE, self.feature());
        let data_variable = match std::env::consts::OS {
            "windows" => "APPDATA",
            "macos" => "HOME",
            _ => "XDG_DATA_HOME",
        };
        command.env(data_variable, home);
        command
    }
}
