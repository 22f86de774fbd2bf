extends Control
## The keys, the pockets, the connection and the speed.

const Session := preload("../session.gd")
const Player := preload("../player.gd")
const WALKING := "WASD  walk    Shift  sprint    Space  jump    C  crouch    E  use    F  throw"
const DRIVING := "WASD  drive    Space  handbrake    R  recover    V  view    E  get out"
const SITTING := "E  get up    Q  change seats"

@export var session: Session

var player: NsPlayer

@onready var _status: Label = %Status
@onready var _keys: Label = %Keys
@onready var _pockets: Label = %Pockets
@onready var _dial: Control = %Dial
@onready var _speed: Label = %Speed
@onready var _gear: Label = %Gear
@onready var _revs: ProgressBar = %Revs


func _process(_delta: float) -> void:
	_status.text = session.status
	if session.mode == Session.Mode.CLIENT:
		_status.text += ", %d ms" % roundi(NsNetwork.of(self).get_round_trip() * 1000.0)
	var seat := player.get_seat() if is_instance_valid(player) else null
	var driver_seat := seat.get_parent() as NsDriverSeat if seat else null
	_dial.visible = driver_seat != null and player.get_viewport() == get_viewport()
	_pockets.visible = is_instance_valid(player) and player is Player and not seat
	_keys.text = SITTING if seat else WALKING
	if driver_seat:
		_keys.text = driver_seat.get_meta(&"keys", DRIVING)
		_show_vehicle(driver_seat.get_parent())
	elif _pockets.visible:
		_show_items((player as Player).items)
	_keys.text += "     F3  debug     Esc  menu"


func _show_vehicle(vehicle: NsVehicle) -> void:
	_speed.text = "%d km/h" % absf(vehicle.speed * 3.6)
	_gear.text = "R" if vehicle.gear < 0 else ("N" if vehicle.gear == 0 else str(vehicle.gear))
	_revs.value = vehicle.rpm / vehicle.engine.max_rpm


func _show_items(items: Array[String]) -> void:
	var counts: Dictionary[String, String] = {}
	for item in items:
		counts[item] = "%s × %d" % [item.capitalize(), items.count(item)]
	_pockets.text = "\n".join(counts.values())
