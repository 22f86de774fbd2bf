//! The class `NsRecorder`.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::Write;
use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_net::Recorder;
use ns_world::TickMoment;

use super::{level_under, root_or_parent};
use crate::runtime;
use crate::support::ids::{find_object, object_id};
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::tree::is_running;
use crate::support::{files, report};

const DEFAULT_MEMORY_SECONDS: f32 = 30.0;
const MAX_MEMORY_SECONDS: f32 = 3600.0;

/// Records a game, so that an [NsPlayback] can show it again.
///
/// It records what a spectator would see of the addon's nodes under [member root], on every physics tick. It works offline and on a server. While this node is paused, nothing is recorded.
/// ```gdscript
/// extends Node3D  # The level's root. A recorder records its parent by default.
///
/// @onready var recorder: NsRecorder = $NsRecorder
///
/// func start_match() -> void:
///     recorder.start("user://match.replay")
///
/// func end_match() -> void:
///     if recorder.stop() != OK:
///         print("The replay was not saved")
/// ```
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct NsRecorder {
    /// The node under which everything is recorded. If it is null, that is the parent. It is read by [method start].
    #[export]
    #[var(get, set = root_setter)]
    root: PhantomVar<Option<Gd<Node>>>,
    /// How many seconds are kept in memory for [method get_last].
    #[export(range = (0.0, 600.0, or_greater, suffix = "s"))]
    #[var(get, set)]
    memory_seconds: PhantomVar<f32>,

    root_id: Option<ObjectId>,
    state: Rc<RecorderState>,
    base: Base<Node>,
}

/// What the node shares with the tick.
struct RecorderState {
    /// It is kept after a stop, for its last seconds. It is borrowed while it records a tick.
    recorder: RefCell<Option<Recorder>>,
    /// It is set while the recorder runs.
    listener: RefCell<Option<Rc<dyn Fn()>>>,
    file: RefCell<Option<File>>,
    /// The first failure to write the file.
    error: Cell<Error>,
    memory_seconds: Cell<f32>,
}

impl Default for RecorderState {
    fn default() -> Self {
        Self {
            recorder: RefCell::default(),
            listener: RefCell::default(),
            file: RefCell::default(),
            error: Cell::new(Error::OK),
            memory_seconds: Cell::new(DEFAULT_MEMORY_SECONDS),
        }
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsRecorder {
    /// Begins a new recording with the end of the present physics tick, or else of the next. With a `path`, it replaces that file, and adds to it once a second. Without one, it only keeps the last [member memory_seconds].
    #[func(gd_self)]
    fn start(this: Gd<Self>, #[opt(default = "")] path: GString) -> Error {
        let state = this.bind().state.clone();
        let node = this.clone().upcast::<Node>();
        let root = root_or_parent(&node, this.bind().root_id).filter(|_| node.is_inside_tree());
        let refuse = |code, reason: &dyn std::fmt::Display| {
            report::error(&this, format_args!("cannot start: {reason}"));
            code
        };
        let level = match level_under(root) {
            Ok(level) => level,
            Err(reason) => return refuse(Error::ERR_UNCONFIGURED, &reason),
        };
        let Some(mut recorder) = Recorder::new(&level) else {
            let reason =
                "only the server, or a game that is offline, has all that a recording holds";
            return refuse(Error::ERR_UNAUTHORIZED, &reason);
        };
        if state.recorder.try_borrow_mut().is_err() {
            return refuse(Error::ERR_BUSY, &"it is in the middle of recording a tick");
        }
        let header = recorder.take_output();
        let file = match (!path.is_empty()).then(|| files::begin(&path, &header)).transpose() {
            Ok(file) => file,
            Err(error) => {
                return refuse(files::error_code(&error), &format!("\"{path}\": {error}"));
            }
        };

        state.stop(&node);
        recorder.memory_seconds = state.memory_seconds.get();
        state.recorder.replace(Some(recorder));
        state.file.replace(file);
        state.error.set(Error::OK);
        let weak_state = Rc::downgrade(&state);
        let listener: Rc<dyn Fn()> = Rc::new(move || {
            if let Some(state) = weak_state.upgrade().filter(|_| is_running(&node)) {
                state.record_tick(&node);
            }
        });
        runtime::world().inspect(|world| world.add_listener(TickMoment::End, &listener));
        state.listener.replace(Some(listener));
        Error::OK
    }

    /// Ends the recording and completes its file. Returns an error if any of that file could not be written. Leaving the tree stops the recorder too.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) -> Error {
        let state = this.bind().state.clone();
        state.stop(&this.upcast());
        state.error.get()
    }

    /// The last `seconds` as a recording of their own, for [method NsPlayback.open_bytes] or for a file. It is at most [member memory_seconds] long, and is empty if nothing has been recorded. It works after a stop too.
    #[func(gd_self)]
    #[main_thread]
    fn get_last(this: Gd<Self>, seconds: f32) -> PackedByteArray {
        if seconds.is_nan() || seconds < 0.0 {
            report::error(&this, format_args!("get_last cannot return {seconds} seconds"));
            return PackedByteArray::new();
        }
        let state = this.bind().state.clone();
        let last_seconds = |recorder: &mut Recorder| recorder.last_seconds(seconds);
        state.with_recorder(&this.upcast(), last_seconds).unwrap_or_default().into()
    }

    /// Whether it has been started, and has not stopped since.
    #[func]
    fn is_recording(&self) -> bool {
        self.state.listener.borrow().is_some()
    }

    /// The time that has been recorded since [method start], in seconds.
    #[func]
    fn get_length(&self) -> f64 {
        let recorder = self.state.recorder.try_borrow();
        recorder.ok().and_then(|it| Some(it.as_ref()?.length())).unwrap_or_default()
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
    fn get_memory_seconds(&self) -> f32 {
        self.state.memory_seconds.get()
    }

    #[func]
    fn set_memory_seconds(&self, seconds: f32) {
        if (0.0..=MAX_MEMORY_SECONDS).contains(&seconds) {
            self.state.memory_seconds.set(seconds);
        } else {
            let message = format_args!(
                "memory_seconds cannot be {seconds}: it must be from 0 to {MAX_MEMORY_SECONDS}"
            );
            report::error(&self.to_gd(), message);
        }
    }
}

stand_in_setters!(NsRecorder {
    root_setter(Option<Gd<Node>>) => set_root,
});

#[godot_api]
impl INode for NsRecorder {
    fn on_notification(&mut self, what: NodeNotification) {
        if what == NodeNotification::EXIT_TREE {
            let state = self.state.clone();
            let node = self.to_gd().upcast();
            let _loggers_may_call_back = self.base_mut();
            state.stop(&node);
        }
    }
}

impl RecorderState {
    fn record_tick(&self, node: &Gd<Node>) {
        let can_go_on = self.with_recorder(node, Recorder::record_tick);
        // A script may have stopped the recorder meanwhile, which could not finish then.
        if can_go_on != Some(true) || self.listener.borrow().is_none() {
            self.stop(node);
        }
    }

    fn stop(&self, node: &Gd<Node>) {
        self.listener.take();
        if self.with_recorder(node, Recorder::stop).is_some() {
            self.file.take();
        }
    }

    /// Visits the recorder, unless there is none or it is busy, and then writes what it has finished.
    fn with_recorder<R>(
        &self,
        node: &Gd<Node>,
        visit: impl FnOnce(&mut Recorder) -> R,
    ) -> Option<R> {
        let mut borrowed = self.recorder.try_borrow_mut().ok()?;
        let recorder = borrowed.as_mut()?;
        recorder.memory_seconds = self.memory_seconds.get();
        let result = visit(recorder);
        let output = recorder.take_output();
        drop(borrowed);

        let written = self.file.borrow_mut().as_mut().map(|file| file.write_all(&output));
        if let Some(Err(error)) = written {
            self.file.take();
            self.error.set(files::error_code(&error));
            if node.is_instance_valid() {
                report::error(
                    node,
                    format_args!("its file ends here, since it cannot be written: {error}"),
                );
            }
        }
        Some(result)
    }
}
