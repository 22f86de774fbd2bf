extends KCCProcessor
## Calls [code]take_damage(amount)[/code] on each character that stays in its zone.

@export var damage_per_second := 10.0


func _on_stay(kcc: KCC, data: KCCData) -> void:
	# Health is not part of the character's state, so a replay must not take it again.
	if not kcc.is_resimulating() and kcc.has_method(&"take_damage"):
		kcc.call(&"take_damage", damage_per_second * data.delta)
