extends Node3D
## The sounds of one vehicle: its engine, its tyres and its impacts.

const Synthesizer := preload("synthesizer.gd")
## The greatest volume of each sound. Those that can play together add up to 1, so they never clip.
const ENGINE_VOLUME := 0.4
const TIRE_VOLUME := 0.2
const IMPACT_VOLUME := 0.4
## The engine's volume with the throttle closed, as a share of its greatest.
const IDLE_SHARE := 0.45
## A loop that is quieter than this is stopped.
const SILENCE := 0.002
## How quickly a loop's volume follows, per second.
const FADE_RATE := 10.0
## The speed at which loose ground is loudest, in m/s.
const FULL_RUMBLE_SPEED := 20.0
## The change of speed that makes the loudest impact, in m/s.
const FULL_IMPACT_SPEED := 8.0
## Within this distance a sound has its full volume, in metres.
const FULL_VOLUME_DISTANCE := 10.0

var _engine := _add_player("Engine")
var _squeal := _add_player("Squeal")
var _rumble := _add_player("Rumble")
var _impact := _add_player("Impact")


## Follows the vehicle for one tick. `skid` and `looseness` are the tyres', from 0 to 1.
func follow(
	vehicle: NsVehicle, cylinders: int, skid: float, looseness: float, delta: float
) -> void:
	var is_on := vehicle.engine_running and vehicle.controller_peer != NsVehicle.CONTROLLER_NONE
	# A four-stroke cylinder fires on every second turn.
	var firing_rate := vehicle.rpm / 120.0 * cylinders
	_engine.pitch_scale = maxf(firing_rate / Synthesizer.FIRING_RATE, 0.1)
	var effort := lerpf(IDLE_SHARE, 1.0, vehicle.applied_throttle)
	_fade(_engine, Synthesizer.engine, ENGINE_VOLUME * effort * float(is_on), delta)
	var squeal := smoothstep(0.3, 1.0, skid) * (1.0 - looseness)
	_fade(_squeal, Synthesizer.squeal, TIRE_VOLUME * squeal, delta)
	var rumble := minf(absf(vehicle.speed) / FULL_RUMBLE_SPEED + skid, 1.0) * looseness
	_fade(_rumble, Synthesizer.rumble, TIRE_VOLUME * rumble, delta)


## Whether any loop can still be heard.
func is_playing() -> bool:
	return _engine.playing or _squeal.playing or _rumble.playing


## Plays an impact at `point` that has changed the vehicle's speed by this much.
func play_impact(point: Vector3, speed_change: float) -> void:
	var volume := IMPACT_VOLUME * sqrt(minf(speed_change / FULL_IMPACT_SPEED, 1.0))
	if _impact.playing and volume < _impact.volume_linear:
		return
	if not _impact.stream:
		_impact.stream = Synthesizer.impact()
	_impact.global_position = point
	_set_volume(_impact, maxf(volume, SILENCE))
	_impact.play()


func set_bus(bus: StringName) -> void:
	for player: AudioStreamPlayer3D in [_engine, _squeal, _rumble, _impact]:
		player.bus = bus


func _add_player(title: String) -> AudioStreamPlayer3D:
	var player := AudioStreamPlayer3D.new()
	player.name = title
	player.unit_size = FULL_VOLUME_DISTANCE
	player.volume_linear = SILENCE / 2.0
	add_child(player)
	return player


func _fade(player: AudioStreamPlayer3D, make_stream: Callable, volume: float, delta: float) -> void:
	var faded := lerpf(volume, player.volume_linear, exp(-FADE_RATE * delta))
	_set_volume(player, maxf(faded, SILENCE / 2.0))
	var is_heard := faded > SILENCE
	if is_heard and not player.stream:
		player.stream = make_stream.call()
	if player.playing != is_heard:
		player.playing = is_heard


# A listener that is very near would otherwise hear more than the volume.
func _set_volume(player: AudioStreamPlayer3D, volume: float) -> void:
	player.volume_linear = volume
	player.max_db = player.volume_db
