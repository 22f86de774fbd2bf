@icon("../icons/interaction_prompt.svg")
class_name NsInteractionPrompt
extends Control
## Shows what an [NsInteractionComponent] has in focus.
##
## Put an instance of [code]prompt.tscn[/code] under each pawn: it shows itself only to a player on
## this machine. To restyle it, give it a copy of [code]prompt_theme.tres[/code].
## [codeblock]
## extends Node3D
##
## @onready var prompt: NsInteractionPrompt = $Player/Prompt
##
## func _on_inventory_full() -> void:
##     prompt.show_message("You cannot carry any more")
## [/codeblock]

## For [member pad]: this player has no pad.
const NO_PAD := -2

# gdlint: disable=load-constant-name
const _Row := preload("prompt_row.gd")
const _Binding := preload("binding.gd")
const _SceneCheck := preload("../scene_check.gd")
const _ROW_SCENE := preload("prompt_row.tscn")
# How long a prompt in a HUD may wait for its pawn before it warns, in seconds.
const _MAX_WAIT_FOR_COMPONENT := 5.0
# Where the panel goes when there is no part to put it beside, as fractions of the free space.
const _DEFAULT_PANEL_POSITION := Vector2(0.5, 0.75)

## The component to show. If empty, it is the nearest one up the tree: an ancestor, or the child
## of one.
@export var component: NsInteractionComponent
## The input action whose key or pad button is shown.
@export var input_action := &"interact"
## Whether this player uses the keyboard and mouse. Turn it off for a second player on a pad.
@export var uses_keyboard := true
## The number of this player's pad, -1 for any, or [constant NO_PAD].
@export_range(-2, 15) var pad := -1
## How long the reason stays up after a run was refused or cut short.
@export_range(0.0, 10.0, 0.1, "suffix:s") var message_time := 1.5
## The offset from the marker to the middle of the panel's left edge.
@export var panel_offset := Vector2(24, 0)

var _binding := _Binding.new()
# The component that is being shown.
var _watched: NsInteractionComponent
var _time_to_warning := _MAX_WAIT_FOR_COMPONENT
var _message := ""
var _message_time_left := 0.0
# Whether the message is shown by itself, in place of the options.
var _is_message_alone := false
var _logged_warnings: Array[String] = []

@onready var _marker: Control = get_node_or_null("%Marker")
@onready var _panel: Control = get_node_or_null("%Panel")
@onready var _title: Label = get_node_or_null("%Title")
@onready var _rows: Control = get_node_or_null("%Rows")
@onready var _progress: ProgressBar = get_node_or_null("%Progress")
@onready var _refusal: Label = get_node_or_null("%Refusal")


func _ready() -> void:
	if not _panel:
		_SceneCheck.refuse_bare(self, "NsInteractionPrompt", "prompt/prompt.tscn")


func _input(event: InputEvent) -> void:
	_binding.notice(event, pad)


# Everything is read again in each frame, because no signal tells of a change to the input map.
func _process(delta: float) -> void:
	_watch(component if is_instance_valid(component) else _nearest_component())
	_message_time_left -= delta
	_time_to_warning = INF if _watched else _time_to_warning - delta
	if _time_to_warning < 0.0:
		_warn_once("no NsInteractionComponent was found: put it under the pawn, or set component")
	_panel.visible = _watched != null and _has_something_to_show()
	_is_message_alone = _is_message_alone and _message_time_left > 0.0
	var option := _watched.get_option() if _panel.visible and not _is_message_alone else null
	_marker.visible = option != null
	if _panel.visible:
		_fill_panel(option, _watched.get_run())
		_place_panel(option)


## Shows a text in place of the options, for [member message_time]. The text is translated.
func show_message(text: String) -> void:
	_message = text
	_message_time_left = message_time
	_is_message_alone = true


func _nearest_component() -> NsInteractionComponent:
	if is_instance_valid(_watched):
		return _watched
	var node := get_parent()
	while node:
		for candidate: Node in [node] + node.get_children():
			if candidate is NsInteractionComponent:
				return candidate
		node = node.get_parent()
	return null


# Starts to show `found`, in place of any other component.
func _watch(found: NsInteractionComponent) -> void:
	if is_instance_valid(_watched):
		if _watched == found:
			return
		_watched.finished.disconnect(_on_finished)
	_watched = found
	if found:
		found.finished.connect(_on_finished)


func _has_something_to_show() -> bool:
	if not (_watched.is_inside_tree() and _watched.can_process() and _watched.is_local_player()):
		return false
	return _watched.get_option_index() >= 0 or _watched.is_busy() or _message_time_left > 0.0


func _fill_panel(option: NsInteractionOption, run: NsInteractionRun) -> void:
	var verb := _id_as_text(run.action_id) if run else ""
	_show_text(_title, option.title if option else verb)
	_fill_rows()
	_progress.visible = run != null
	_progress.value = _watched.get_progress()
	if run:
		_show_text(_refusal, run.message)
	elif option and not option.enabled:
		_show_text(_refusal, option.disabled_text)
	else:
		_show_text(_refusal, _message if _message_time_left > 0.0 else "")


# Shows one row for each option, and one more if the selected option can also be tapped.
func _fill_rows() -> void:
	var key := _binding.describe(input_action, uses_keyboard, pad)
	if not InputMap.has_action(input_action):
		_warn_once('the input map has no action "%s" to show the key of' % input_action)
	var options := _watched.get_options()
	var row_count := 0
	for index in options.size():
		var option := options[index]
		var is_selected := index == _watched.get_option_index()
		var gesture := _gesture(option.trigger, key) if is_selected else ""
		_row(row_count).display(gesture, option.prompt_text, option.enabled and is_selected)
		row_count += 1
		if is_selected and option.enabled and option.tap_action_id:
			var tap := tr("%s twice") % key if key and _watched.hold_as_toggle else key
			_row(row_count).display(tap, _tap_text(option), true)
			row_count += 1
	_rows.visible = row_count > 0 and not _is_message_alone
	for unused in range(row_count, _rows.get_child_count()):
		_row(unused).hide()


# The row at `index`. It is created if it is the first one that does not exist yet.
func _row(index: int) -> _Row:
	if index == _rows.get_child_count():
		_rows.add_child(_ROW_SCENE.instantiate())
	return _rows.get_child(index)


# What the player must do with `key` to trigger an action, such as "Hold E".
func _gesture(trigger: int, key: String) -> String:
	if key.is_empty() or trigger == NsInteractionAction.TRIGGER_AUTO:
		return ""
	if trigger == NsInteractionAction.TRIGGER_MASH:
		return tr("Mash %s") % key
	if trigger == NsInteractionAction.TRIGGER_HOLD and not _watched.hold_as_toggle:
		return tr("Hold %s") % key
	return key


func _tap_text(option: NsInteractionOption) -> String:
	var action := option.actor.get_action(option.tap_action_id) if option.actor else null
	if action and action.prompt_text:
		return action.prompt_text
	return _id_as_text(option.tap_action_id)


# Turns "pick_lock" into "Pick lock", as the component does for an action that has no text.
func _id_as_text(id: String) -> String:
	return id.left(1).to_upper() + id.substr(1).replace("_", " ")


# Puts the marker on the part, and the panel beside it and within the screen.
func _place_panel(option: NsInteractionOption) -> void:
	var camera := get_viewport().get_camera_3d()
	_panel.reset_size()
	var corner := (size - _panel.size) * _DEFAULT_PANEL_POSITION
	if option and camera and not camera.is_position_behind(option.prompt_position):
		var on_screen := camera.unproject_position(option.prompt_position)
		var to_local := get_global_transform_with_canvas().affine_inverse()
		var point := (to_local * on_screen).clamp(Vector2.ZERO, size)
		_marker.position = point - _marker.size / 2.0
		corner = point + panel_offset - Vector2(0.0, _panel.size.y / 2.0)
	else:
		_marker.hide()
	_panel.position = corner.min(size - _panel.size).max(Vector2.ZERO).round()


func _show_text(label: Label, text: String) -> void:
	label.text = text
	label.visible = not text.is_empty()


func _warn_once(text: String) -> void:
	if text not in _logged_warnings:
		_logged_warnings.append(text)
		push_warning('NsInteractionPrompt "%s": %s.' % [get_path(), text])


func _on_finished(run: NsInteractionRun) -> void:
	# Players know when they have let go or looked away.
	var is_obvious := run.reason in [run.REASON_RELEASED, run.REASON_LOOKED_AWAY]
	_message = run.message
	_is_message_alone = false
	_message_time_left = 0.0 if is_obvious or _message.is_empty() else message_time
