extends NsVehicleAI
## Drives as the AI advises, but brakes for what is ahead, and goes back to the path when stuck.

## How long it stands before it is put back on the path, in seconds.
const PATIENCE := 8.0
## Where it is put: this far along the path from where it stood, in metres.
const SKIP := 15.0
## How far above the path it is put, in metres.
const LIFT := 0.3
## Slower than this, in m/s, it counts as standing.
const CRAWL := 1.0

var _standing_time := 0.0

@onready var _vehicle: NsVehicle = get_parent()
@onready var _lookout: ShapeCast3D = $"../Lookout"


func _physics_process(delta: float) -> void:
	if not _vehicle.is_controlled_here():
		return
	var is_blocked := _lookout.is_colliding()
	var is_standing := _vehicle.speed < CRAWL
	_vehicle.steer = steer
	_vehicle.throttle = 0.0 if is_blocked else throttle
	# At a stop the brake would reverse.
	_vehicle.brake = float(not is_standing) if is_blocked else brake
	_vehicle.handbrake = float(is_blocked and is_standing)
	_standing_time = _standing_time + delta if is_standing else 0.0
	if _standing_time > PATIENCE:
		_standing_time = 0.0
		var offset := fmod(progress + SKIP, path.curve.get_baked_length())
		var pose := path.global_transform * path.curve.sample_baked_with_rotation(offset)
		_vehicle.teleport(pose.orthonormalized().translated(Vector3.UP * LIFT))
