@icon("../icons/passenger_seat.svg")
class_name NsPassengerSeat
extends NsVehicleSeat
## The script of [code]passenger_seat.tscn[/code], which lets a [KCC] ride in its parent
## [NsVehicle].
##
## Put the scene where the passenger's eyes go. A player gets in by looking at the side of the
## vehicle next to the seat.
## [codeblock]
## extends Node3D
##
## @onready var seat: NsPassengerSeat = $Van/RearLeftSeat
##
## func take_prisoner(prisoner: KCC) -> void:
##     if not seat.sit(prisoner):
##         print("That seat is taken")
## [/codeblock]

# How far the door stands out from the vehicle's shapes, so that a look meets it first. In metres.
const _DOOR_THICKNESS := 0.05
# A seat that is nearer than this to the middle has a door on each side, in metres.
const _MAX_MIDDLE_OFFSET := 0.1

## Hides the passenger's [member KCC.visual] while seated. The inside view always does.
@export var hides_passenger := true:
	set(value):
		hides_passenger = value
		_update_rider_visibility()


func _hides_rider() -> bool:
	return hides_passenger


# Stretches the door, which is the seat's own collider, from the seat to the vehicle's side.
func _join_vehicle() -> void:
	super()
	var door := get_node_or_null("Door/Shape") as CollisionShape3D
	if not (door and door.shape is BoxShape3D):
		return
	var bounds := _ChaseCamera.bounds_of(_vehicle).grow(_DOOR_THICKNESS)
	var left := bounds.position.x if position.x < _MAX_MIDDLE_OFFSET else 0.0
	var right := bounds.end.x if position.x > -_MAX_MIDDLE_OFFSET else 0.0
	var box := door.shape as BoxShape3D
	box.size.x = right - left
	var middle := Vector3((left + right) / 2.0, position.y - box.size.y / 4.0, position.z)
	door.transform = transform.affine_inverse() * Transform3D(Basis.IDENTITY, middle)
