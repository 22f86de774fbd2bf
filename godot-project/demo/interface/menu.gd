extends Control
## The pause menu: the heist, quick travel, hosting and joining, and a bad link to play on.

signal station_chosen(station: String)
signal level_chosen(is_heist: bool, local_count: int)

const Session := preload("../session.gd")

@export var session: Session

@onready var _address: LineEdit = %Address
@onready var _bind: LineEdit = %Bind
@onready var _port: SpinBox = %Port
@onready var _delay: Slider = %Delay
@onready var _loss: Slider = %Loss


func _process(_delta: float) -> void:
	if not visible:
		return
	(%Status as Label).text = session.status
	(%DelayValue as Label).text = "%d ms" % _delay.value
	(%LossValue as Label).text = "%d %%" % _loss.value
	var is_online := session.mode != Session.Mode.OFFLINE
	(%Leave as Button).disabled = not is_online
	(%Screens as OptionButton).disabled = is_online
	for button: Button in [%Host, %Join, %Serve]:
		button.disabled = is_online


# Before the player, whose jump and crouch share buttons with the menu.
func _input(event: InputEvent) -> void:
	if event.is_action_pressed(&"menu") or visible and event.is_action_pressed(&"ui_cancel"):
		get_viewport().set_input_as_handled()
		if visible:
			hide()
		else:
			_open()


func list_stations(stations: PackedStringArray) -> void:
	(%Stations as Control).visible = not stations.is_empty()
	if %Stations.get_child_count() > 0:
		return
	for station in stations:
		var button := Button.new()
		button.name = station
		button.text = station.capitalize()
		button.size_flags_horizontal = Control.SIZE_EXPAND_FILL
		button.pressed.connect(_on_station_pressed.bind(station))
		%Stations.add_child(button)


func _open() -> void:
	_address.text = session.address
	_bind.text = session.bind_address
	_port.value = session.port
	_delay.set_value_no_signal(session.delay * 1000.0)
	_loss.set_value_no_signal(session.loss * 100.0)
	show()
	(%Resume as Button).grab_focus()


func _read_fields() -> void:
	if _port.get_line_edit().is_editing():
		_port.apply()
	session.address = _address.text.strip_edges()
	session.bind_address = _bind.text.strip_edges()
	session.port = roundi(_port.value)


func _on_station_pressed(station: String) -> void:
	hide()
	station_chosen.emit(station)


func _on_level_pressed(is_heist: bool) -> void:
	hide()
	level_chosen.emit(is_heist, (%Screens as OptionButton).selected + 1)


func _on_host_pressed() -> void:
	_read_fields()
	session.host()


func _on_join_pressed() -> void:
	_read_fields()
	session.join()


func _on_serve_pressed() -> void:
	_read_fields()
	session.join_own_server()


func _on_leave_pressed() -> void:
	session.leave()


func _on_delay_value_changed(milliseconds: float) -> void:
	session.delay = milliseconds / 1000.0


func _on_loss_value_changed(percent: float) -> void:
	session.loss = percent / 100.0


func _on_quit_pressed() -> void:
	get_tree().quit()
