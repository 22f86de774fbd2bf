@icon("../icons/seat.svg")
class_name NsSeat
extends NsInteractableActor
## A seat for a [KCC]: a chair, a turret, or a place on a deck.
##
## Put it under the body that the player looks at, where the sitter's feet go. It faces its -Z. Each
## [Marker3D] child is a place to get out at. For a vehicle, use [code]driver_seat.tscn[/code] and
## [code]passenger_seat.tscn[/code], which add cameras.
## [codeblock]
## extends StaticBody3D  # A chair.
##
## @onready var seat: NsSeat = $NsSeat
##
## func seat_guest(guest: KCC) -> void:
##     if seat.sit(guest):
##         await get_tree().create_timer(5.0).timeout
##         seat.leave()
## [/codeblock]

## [member occupant] has changed. It comes on every peer, and for a late joiner.
signal occupant_changed

## Who sits here, or null. It follows [method KCC.get_seat], so do not set it.
var occupant: KCC
## The action that takes the seat. It is the first [NsInteractionAction] child, and is added if
## there is none.
var action: NsInteractionAction

# Whether the seat is ready and has no fault.
var _is_set_up := false


func _init() -> void:
	# A scene may have set its own text by now.
	if prompt_text == "Use":
		prompt_text = "Sit"


func _ready() -> void:
	var exits: Array[Node3D] = []
	exits.assign(find_children("*", "Marker3D", false, false))
	_set_up(self, exits)


func _get_interaction_option(user: Node, _option: NsInteractionOption) -> bool:
	# Whoever stands at a van with a load wants to put that down, and not to drive.
	var carrier := NsCarrier.of(user) if user is KCC else null
	return user is KCC and not (carrier and carrier.carried)


## The seat that [param character] sits in, or null.
static func of(character: KCC) -> NsSeat:
	var feet := character.get_seat() if character else null
	if feet == null or feet is NsSeat:
		return feet as NsSeat
	return feet.get_parent() as NsSeat


## Puts [param character] in the seat at once, from anywhere, from another seat too. Returns false
## if somebody else sits here. The character needs an [NsInteractionComponent]. Online, call it on
## the server.
func sit(character: KCC) -> bool:
	if not (_is_set_up and character) or _get_sitter() not in [null, character]:
		return false
	if character.find_children("*", "NsInteractionComponent", false, false).is_empty():
		var text := 'NsSeat "%s": "%s" needs an NsInteractionComponent child to sit here.'
		push_error(text % [get_path(), character.name])
		return false
	character.attach_to(action.seat)
	return character.get_seat() == action.seat


## Gets the occupant out, at the best place that has room. Returns false if there is none, or if
## nobody sits here. Online, call it on the server or on the occupant's client.
func leave() -> bool:
	return _get_sitter() != null and action.release(occupant)


## The seats that have the same parent, in the tree's order, starting after this one.
func get_other_seats() -> Array[NsSeat]:
	var seats: Array[NsSeat] = []
	var siblings := get_parent().get_children() if get_parent() else []
	for offset in range(1, siblings.size()):
		var seat := siblings[(get_index() + offset) % siblings.size()] as NsSeat
		if seat:
			seats.append(seat)
	return seats


# Gives the action its seat and its exits, and takes over anyone who is seated already.
func _set_up(feet: Node3D, exits: Array[Node3D]) -> void:
	var actions := find_children("*", "NsInteractionAction", false, false)
	action = actions[0] if actions else NsInteractionAction.new()
	action.keep_slot = true
	if not actions:
		action.name = &"Sit"
		add_child(action)
	if not action.seat:
		action.seat = feet
	var is_custom := func(exit: Node3D) -> bool: return exit != null and exit not in exits
	action.exits = action.exits.filter(is_custom) + exits
	# A duplicate of a running seat has these connections already.
	if not action.occupied.is_connected(_on_occupied):
		action.occupied.connect(_on_occupied)
		action.vacated.connect(_on_vacated)
	_is_set_up = true
	for user in action.get_users():
		if user is KCC and (user as KCC).get_seat() == action.seat:
			_on_occupied(user)


# The occupant, or null if it has been freed.
func _get_sitter() -> KCC:
	return occupant if is_instance_valid(occupant) else null


func _on_occupied(user: Node) -> void:
	occupant = user as KCC
	occupant_changed.emit()


func _on_vacated(_user: Node) -> void:
	occupant = null
	occupant_changed.emit()
