extends Node3D
## The engine and the tyres of the [NsVehicle] above it, from two loops that are worked out here.

const MIX_RATE := 22050
## The loops last half a second, so any even frequency fits them.
const SAMPLES := 11025
## How often the engine's loop fires at its own pitch, in hertz.
const FIRING_RATE := 80.0
## Frequencies in hertz, and how loud each is. The engine's lie on and between its firings.
const ENGINE: Dictionary[int, float] = {
	20: 0.08, 40: 0.16, 80: 0.3, 120: 0.1, 160: 0.17, 200: 0.05, 240: 0.1, 320: 0.06, 480: 0.03
}
const SQUEAL: Dictionary[int, float] = {
	842: 0.2, 868: 0.25, 906: 0.15, 934: 0.1, 1702: 0.08, 1748: 0.06, 2590: 0.03
}
## How quickly the loudness follows, as a rate.
const FADE_RATE := 10.0

static var _loops: Dictionary[Dictionary, PackedByteArray] = {}

@export_range(1, 12) var cylinders := 4

@onready var _vehicle: NsVehicle = get_parent()
@onready var _engine: AudioStreamPlayer3D = $Engine
@onready var _tires: AudioStreamPlayer3D = $Tires


func _ready() -> void:
	_engine.stream = _loop_of(ENGINE)
	_tires.stream = _loop_of(SQUEAL)


func _process(delta: float) -> void:
	var is_driven := _vehicle.controller_peer != NsVehicle.CONTROLLER_NONE
	if not (is_driven or _engine.playing or _tires.playing):
		return
	var skid := 0.0
	for wheel in _vehicle.get_wheels():
		skid = maxf(skid, wheel.skid)
	# A four-stroke cylinder fires on every second turn.
	_engine.pitch_scale = maxf(_vehicle.rpm / 120.0 * cylinders / FIRING_RATE, 0.1)
	_fade(_engine, lerpf(0.3, 0.7, _vehicle.applied_throttle) if is_driven else 0.0, delta)
	_fade(_tires, 0.3 * smoothstep(0.3, 1.0, skid), delta)


func _fade(player: AudioStreamPlayer3D, volume: float, delta: float) -> void:
	player.volume_linear = maxf(lerpf(volume, player.volume_linear, exp(-FADE_RATE * delta)), 1e-4)
	var is_heard := player.volume_linear > 0.01 and DisplayServer.get_name() != "headless"
	if player.playing != is_heard:
		player.playing = is_heard


func _loop_of(partials: Dictionary[int, float]) -> AudioStreamWAV:
	if partials not in _loops:
		var bytes := PackedByteArray()
		bytes.resize(SAMPLES * 2)
		for index in SAMPLES:
			var level := 0.0
			for frequency in partials:
				level += partials[frequency] * sin(frequency * (TAU * index / MIX_RATE + 1.0))
			bytes.encode_s16(index * 2, roundi(tanh(level * 1.5) * 32767.0))
		_loops[partials] = bytes
	var stream := AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = MIX_RATE
	stream.data = _loops[partials]
	stream.loop_mode = AudioStreamWAV.LOOP_FORWARD
	stream.loop_end = SAMPLES
	return stream
