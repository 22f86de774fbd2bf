//! The class `NsPlayback`.

use std::cell::{Cell, RefCell};
use std::io::Cursor;
use std::rc::Rc;

use godot::classes::file_access::ModeFlags;
use godot::classes::{Engine, FileAccess};
use godot::global::Error;
use godot::prelude::*;
use godot::tools::GFile;
use ns_core::ObjectId;
use ns_net::{Playback, PlaybackScope, RecordingError, RecordingReader};
use ns_world::TickMoment;
use rustc_hash::FxHashMap;

use super::ghost::Intangible;
use super::{level_under, root_or_parent};
use crate::network::PausedReplication;
use crate::runtime;
use crate::support::ids::{find_object, object_id};
use crate::support::report::{self, Once};
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::tree::is_running;

/// Plays what an [NsRecorder] has recorded, in a copy of the level or as a ghost.
///
/// The addon's nodes under [member root] then follow the recording, as a remote player's follow a server: they take no input, and their readings and signals work as on a client.
/// ```gdscript
/// extends Node
///
/// @onready var playback: NsPlayback = $NsPlayback
///
/// func show_replay(level_scene: PackedScene) -> void:
///     var copy := level_scene.instantiate()
///     add_child(copy)
///     playback.root = copy
///     if playback.open("user://match.replay") == OK:
///         playback.play()
/// ```
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct NsPlayback {
    /// The copy of the node that was the recorder's root. If it is null, that is the parent. It is read by [method open].
    #[export]
    #[var(get, set = root_setter)]
    root: PhantomVar<Option<Gd<Node>>>,
    /// A [KCC] or an [NsVehicle] that becomes a ghost: it alone follows the recording, and nothing in the live game can touch it. [member root] is then not used. It is read by [method open].
    #[export]
    #[var(get, set = only_setter)]
    only: PhantomVar<Option<Gd<Node3D>>>,
    /// The recorded node that [member only] follows, as its path from the recorder's root. If it is empty, that is the one with the ghost's name, or else the first of the ghost's class.
    #[export]
    only_path: GString,
    /// How fast the recording runs, where 1 is as it was recorded. A negative speed plays it backwards, with no signals of its events.
    #[export(range = (-4.0, 4.0, or_greater, or_less))]
    #[var(get, set)]
    speed: PhantomVar<f64>,
    /// The length of the open recording, in seconds.
    #[var(get, no_set)]
    length: PhantomVar<f64>,

    root_id: Option<ObjectId>,
    only_id: Option<ObjectId>,
    state: Rc<PlaybackState>,
    base: Base<Node>,
}

/// A recording that is open, with all that ends when it is closed.
struct OpenPlayback {
    playback: Playback,
    _ghost: Option<Intangible>,
    _replication: Option<PausedReplication>,
    _listener: Rc<dyn Fn()>,
}

/// What the node shares with the tick.
struct PlaybackState {
    /// It is borrowed while the copy's scripts may run. What they ask for meanwhile is noted, and done after.
    open: RefCell<Option<OpenPlayback>>,
    wanted_position: Cell<Option<f64>>,
    must_close: Cell<bool>,

    is_playing: Cell<bool>,
    speed: Cell<f64>,
    position: Cell<f64>,
    length: Cell<f64>,
    once: Once,
}

/// The node that plays into each root.
#[derive(Default)]
struct PlaybackNodes(RefCell<FxHashMap<ObjectId, ObjectId>>);

impl Default for PlaybackState {
    fn default() -> Self {
        Self {
            open: RefCell::default(),
            wanted_position: Cell::default(),
            must_close: Cell::default(),
            is_playing: Cell::default(),
            speed: Cell::new(1.0),
            position: Cell::default(),
            length: Cell::default(),
            once: Once::default(),
        }
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsPlayback {
    /// The playback has reached the end, or the start if it runs backwards, and has paused there.
    #[signal]
    fn finished();

    /// The playback that moves `node`, or null. A script can ask this to leave out the game's rules in a replay.
    #[func]
    fn of(node: Variant) -> Option<Gd<Self>> {
        let node = object_id(&node.try_to::<Gd<Node>>().ok()?);
        let root = runtime::world()?.network().played_root_above(node)?;
        find_object(*runtime::registry::<PlaybackNodes>().0.borrow().get(&root)?)
    }

    /// Opens a recording's file, and shows its start, paused. Call it in the frame in which the copy enters the tree, so that the copy never simulates. A file that a crash has cut off plays up to its last whole second. After an error, which is logged, the recording that was open stays so.
    #[func(gd_self)]
    fn open(this: Gd<Self>, path: GString) -> Error {
        match GFile::open(&path, ModeFlags::READ) {
            Ok(file) => Self::begin(&this, RecordingReader::open(file), &format!("\"{path}\"")),
            Err(_) => {
                let code = FileAccess::get_open_error();
                let reason = godot::global::error_string(code.ord().into());
                report::error(&this, format_args!("cannot open \"{path}\": {reason}"));
                code
            }
        }
    }

    /// As [method open], for what [method NsRecorder.get_last] has returned.
    #[func(gd_self)]
    fn open_bytes(this: Gd<Self>, bytes: PackedByteArray) -> Error {
        Self::begin(&this, RecordingReader::open(Cursor::new(bytes.to_vec())), "the recording")
    }

    /// Ends the playback. Its nodes then simulate by themselves from where they are, so a game frees them as a rule.
    #[func(gd_self)]
    fn close(this: Gd<Self>) {
        let state = this.bind().state.clone();
        state.must_close.set(true);
        state.update(&this, |_| ());
    }

    /// Lets the recording run at [member speed]. At its end, it begins again.
    #[func(gd_self)]
    fn play(this: Gd<Self>) {
        let state = this.bind().state.clone();
        if state.open.try_borrow().is_ok_and(|open| open.is_none()) {
            return report::error(&this, "cannot play: no recording is open");
        }
        state.is_playing.set(true);
        if state.is_at_end() {
            Self::seek(this, if state.speed.get() < 0.0 { state.length.get() } else { 0.0 });
        }
    }

    /// Holds the recording where it is. A seek still shows.
    #[func]
    fn pause(&self) {
        self.state.is_playing.set(false);
    }

    /// Goes to a `time` in seconds, from 0 to [member length]. The nodes are there after the next physics tick. The events in between emit no signals.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, time: f64) {
        if time.is_nan() {
            return report::error(&this, "cannot seek to a time that is not a number");
        }
        let state = this.bind().state.clone();
        state.wanted_position.set(Some(time));
        state.update(&this, |_| ());
    }

    /// Whether the recording runs.
    #[func]
    fn is_playing(&self) -> bool {
        self.state.is_playing.get()
    }

    /// The time that is shown, in seconds from the start of the recording.
    #[func]
    fn get_position(&self) -> f64 {
        self.state.position.get()
    }

    #[func]
    fn get_length(&self) -> f64 {
        self.state.length.get()
    }

    #[func]
    fn get_speed(&self) -> f64 {
        self.state.speed.get()
    }

    #[func]
    fn set_speed(&self, speed: f64) {
        if speed.is_finite() {
            self.state.speed.set(speed);
        } else {
            report::error(
                &self.to_gd(),
                format_args!("speed cannot be {speed}: it must be finite"),
            );
        }
    }

    #[func]
    fn get_root(&self) -> Option<Gd<Node>> {
        find_object(self.root_id?)
    }

    #[func(gd_self)]
    fn set_root(mut this: Gd<Self>, root: Variant) {
        if let Some(root) = node_or_null::<Node>(&this, "root", &root) {
            this.bind_mut().root_id = root.as_ref().map(object_id);
        }
    }

    #[func]
    fn get_only(&self) -> Option<Gd<Node3D>> {
        find_object(self.only_id?)
    }

    #[func(gd_self)]
    fn set_only(mut this: Gd<Self>, only: Variant) {
        if let Some(only) = node_or_null::<Node3D>(&this, "only", &only) {
            this.bind_mut().only_id = only.as_ref().map(object_id);
        }
    }
}

stand_in_setters!(NsPlayback {
    root_setter(Option<Gd<Node>>) => set_root,
    only_setter(Option<Gd<Node3D>>) => set_only,
});

impl NsPlayback {
    /// Begins to play from `reader`. `source` names the recording, for an error.
    fn begin(
        this: &Gd<Self>,
        reader: Result<RecordingReader, RecordingError>,
        source: &str,
    ) -> Error {
        let result = match reader {
            Ok(reader) => Self::replace_playback(this, reader),
            Err(error @ RecordingError::Newer(_)) => {
                Err((Error::ERR_FILE_UNRECOGNIZED, error.to_string()))
            }
            Err(error) => Err((Error::ERR_FILE_CORRUPT, error.to_string())),
        };
        let Err((code, reason)) = result else { return Error::OK };
        report::error(this, format_args!("cannot open {source}: {reason}"));
        code
    }

    fn replace_playback(this: &Gd<Self>, reader: RecordingReader) -> Result<(), (Error, String)> {
        let state = this.bind().state.clone();
        let only = this.bind().only_id;
        let only_path = this.bind().only_path.to_string();
        let root = root_or_parent(&this.clone().upcast(), only.or(this.bind().root_id));
        let level = level_under(root.clone())
            .map_err(|reason| (Error::ERR_UNCONFIGURED, reason.to_owned()))?;
        let Ok(mut open) = state.open.try_borrow_mut() else {
            return Err((
                Error::ERR_BUSY,
                "it is in the middle of a tick: use call_deferred()".to_owned(),
            ));
        };
        state.is_playing.set(false);
        open.take().into_iter().for_each(|open| open.playback.close());

        let nodes = runtime::registry::<PlaybackNodes>();
        nodes.0.borrow_mut().retain(|root, _| find_object::<Node>(*root).is_some());
        let scope =
            if only.is_some() { PlaybackScope::Ghost(&only_path) } else { PlaybackScope::Level };
        let replication = root.as_ref().map(PausedReplication::new);
        let former_node = nodes.0.borrow_mut().insert(level.root, object_id(this));
        let playback = Playback::new(&level, reader, scope).map_err(|reason| {
            nodes.0.borrow_mut().extend(former_node.map(|node| (level.root, node)));
            (Error::ERR_INVALID_PARAMETER, reason)
        })?;

        let node = this.clone();
        let weak_state = Rc::downgrade(&state);
        let listener: Rc<dyn Fn()> = Rc::new(move || {
            weak_state.upgrade().inspect(|state| state.advance(&node));
        });
        runtime::world().inspect(|world| world.add_listener(TickMoment::Start, &listener));
        let ghost = root.filter(|root| only.is_some() && root.is_instance_valid());
        let ghost = ghost.as_ref().map(Intangible::new);
        *open = Some(OpenPlayback {
            playback,
            _ghost: ghost,
            _replication: replication,
            _listener: listener,
        });
        drop(open);
        state.update(this, |_| ());
        Ok(())
    }
}

impl PlaybackState {
    fn is_at_end(&self) -> bool {
        self.position.get() == if self.speed.get() < 0.0 { 0.0 } else { self.length.get() }
    }

    /// Begins a tick. Scripts may run.
    fn advance(&self, node: &Gd<NsPlayback>) {
        let engine = Engine::singleton();
        let delta = engine.get_time_scale() / f64::from(engine.get_physics_ticks_per_second());
        let is_playing = self.is_playing.get() && is_running(node);
        // The end is shown for a tick before the game hears of it.
        if is_playing && self.is_at_end() && self.speed.get() != 0.0 {
            self.is_playing.set(false);
            node.clone().upcast::<Object>().emit_signal("finished", &[]);
        }
        let speed = if is_playing && self.is_playing.get() { self.speed.get() } else { 0.0 };
        self.update(node, |playback| playback.advance(delta, speed));
    }

    /// Lets `change` work on the playback, and then does what scripts have asked for. If the playback is
    /// busy, the call that keeps it so does that. Scripts may run.
    fn update(&self, node: &Gd<NsPlayback>, change: impl FnOnce(&mut Playback)) {
        let Ok(mut open) = self.open.try_borrow_mut() else { return };
        let mut problems = Vec::new();
        if let Some(OpenPlayback { playback, .. }) = &mut *open {
            change(playback);
            if let Some(position) = self.wanted_position.take() {
                playback.seek(position);
            }
            problems = playback.take_problems();
        }
        let has_lost_root = open.as_ref().is_some_and(|open| !open.playback.has_root());
        if self.must_close.take() || has_lost_root {
            open.take().into_iter().for_each(|open| open.playback.close());
        }
        if open.is_none() {
            self.is_playing.set(false);
            self.wanted_position.take();
        }
        let playback = open.as_ref().map(|open| &open.playback);
        self.position.set(playback.map_or(0.0, Playback::position));
        self.length.set(playback.map_or(0.0, Playback::length));
        drop(open);

        for problem in problems.iter().filter(|_| node.is_instance_valid()) {
            self.once.warning(problem, node, problem);
        }
    }
}
