extends RefCounted
## Works out the vehicles' sounds, so that the addon needs no sound files.
##
## A loop is a sum of sine waves. Each has a whole number of periods in the loop, so the loop has
## no seam. Every sound is scaled so that its loudest sample is [constant PEAK].

const MIX_RATE := 22050
## A loop lasts half a second, so any even frequency fits it.
const LOOP_LENGTH := 11025
const PEAK := 0.95
## How often the engine's loop fires at its own pitch, in hertz.
const FIRING_RATE := 80.0
## Frequencies in hertz, and how loud each is. The engine's lie on and between its firings.
const ENGINE: Dictionary[int, float] = {
	20: 0.08, 40: 0.16, 80: 0.3, 120: 0.1, 160: 0.17, 200: 0.05, 240: 0.1, 320: 0.06, 480: 0.03
}
const SQUEAL: Dictionary[int, float] = {
	842: 0.2, 868: 0.25, 906: 0.15, 934: 0.1, 1702: 0.08, 1748: 0.06, 2590: 0.03
}
## The ringing of a dented panel.
const PANEL: Dictionary[int, float] = {62: 1.0, 171: 0.5, 283: 0.35, 449: 0.25, 731: 0.15}
## How quickly an impact's ringing and its noise die away, per second.
const RINGING_DECAY := 16.0
const NOISE_DECAY := 30.0
## An impact rises over this long, so that it does not click. In seconds.
const ATTACK_TIME := 0.004
## The share of each new random sample in the noise. A lower one gives a duller noise.
const NOISE_BRIGHTNESS := 0.12

# The samples of each sound that has been made.
static var _made: Dictionary[StringName, PackedByteArray] = {}


static func engine() -> AudioStreamWAV:
	return _stream(&"engine", _sum_of_waves.bind(ENGINE), true)


static func squeal() -> AudioStreamWAV:
	return _stream(&"squeal", _sum_of_waves.bind(SQUEAL), true)


## Tyres on loose ground.
static func rumble() -> AudioStreamWAV:
	return _stream(&"rumble", _noise, true)


static func impact() -> AudioStreamWAV:
	return _stream(&"impact", _impact, false)


static func _sum_of_waves(waves: Dictionary[int, float]) -> PackedFloat32Array:
	var samples := PackedFloat32Array()
	samples.resize(LOOP_LENGTH)
	for frequency in waves:
		var loudness := waves[frequency]
		for index in LOOP_LENGTH:
			samples[index] += loudness * sin(frequency * (TAU * index / MIX_RATE + 1.0))
	return samples


# Noise through a low-pass filter. The filter goes round the loop twice, which closes the seam.
static func _noise() -> PackedFloat32Array:
	var samples := PackedFloat32Array()
	samples.resize(LOOP_LENGTH)
	var random := RandomNumberGenerator.new()
	var level := 0.0
	for lap in 2:
		random.seed = 1
		for index in LOOP_LENGTH:
			level = lerpf(level, random.randf_range(-1.0, 1.0), NOISE_BRIGHTNESS)
			samples[index] = level
	return samples


static func _impact() -> PackedFloat32Array:
	var samples := _sum_of_waves(PANEL)
	var noise := _noise()
	for index in LOOP_LENGTH:
		var time := float(index) / MIX_RATE
		var ringing := samples[index] * exp(-RINGING_DECAY * time)
		var crunch := 6.0 * noise[index] * exp(-NOISE_DECAY * time)
		samples[index] = (ringing + crunch) * minf(time / ATTACK_TIME, 1.0)
	return samples


static func _stream(title: StringName, make_samples: Callable, loops: bool) -> AudioStreamWAV:
	if title not in _made:
		_made[title] = _encode(make_samples.call())
	var stream := AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = MIX_RATE
	stream.data = _made[title]
	if loops:
		stream.loop_mode = AudioStreamWAV.LOOP_FORWARD
		stream.loop_end = LOOP_LENGTH
	return stream


# The engine reads one sample past a loop's end, so the first sample is repeated there.
static func _encode(samples: PackedFloat32Array) -> PackedByteArray:
	var loudest := 0.0
	for sample in samples:
		loudest = maxf(loudest, absf(sample))
	var bytes := PackedByteArray()
	bytes.resize(2 * (samples.size() + 1))
	for index in samples.size() + 1:
		var sample := samples[index % samples.size()]
		bytes.encode_s16(2 * index, roundi(sample / loudest * PEAK * 32767.0))
	return bytes
