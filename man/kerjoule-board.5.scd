kerjoule-board(5)

# NAME

kerjoule-board - describe a board's I2C power monitors to kerjoule

# DESCRIPTION

A board file is an INI file for the *--board* option. A bare name that is no
file means one of those in share/kerjoule/boards. Case does not matter, and a
comment starts with *;* or *#*. Names are letters, digits, - and \_.

An address, the total and the values of a rail may be left empty until they are
known. *kerjoule sensors* then shows raw volts and temperatures, and says what
is missing for watts.

# SECTION [board]

*name*
	The total is the sensor i2c:_name_. The default is board.

*label*
	What reports call the hardware.

*bus*
	A number _N_ for /dev/i2c-_N_, or a path.

*total*
	The rails that add up, as in slot + aux. Other rails are taken to lie inside
	them. It may be left out if there is one rail.

*covers*
	What the total measures: board (the default), system, package, gpu or cpu.

# SECTION [chip NAME]

*type*
	One of the chips below.

*address*
	Seven bits, in decimal or after 0x.

*bus*
	If it is not the board's.

*channels*
	Channels to read besides those that rails use. If nothing names any, all
	are read; of an LTC2990, v1 to v4, vcc and temperature.

# SECTION [rail NAME]

*sense*
	_CHIP_._CHANNEL_ across the rail's shunt.

*shunt_ohm*
	The shunt's resistance.

*voltage*
	_CHIP_._CHANNEL_ on the rail.

*divider*
	The rail's voltage is this many times what that channel reads.

*voltage_v*
	A fixed voltage, for a rail that no channel reads.

# CHANNELS

[[ *Chip*
:[ *Across a shunt*
:[ *Voltage*
:[ *Temperature*
|  INA226, INA231
:  shunt
:  bus
:  none
|  INA3221
:  shunt1 to shunt3
:  bus1 to bus3
:  none
|  LTC2990
:  v1-v2, v3-v4
:  v1 to v4, vcc
:  temperature, tr1, tr2
|  LTC2977
:  an odd vout, if so set up
:  vout0 to vout7, vin
:  temperature
|  MAX1619
:  none
:  none
:  local, remote

Each pair of an LTC2990's pins is two voltages, a difference or a diode, and
v3-v4 rules out v1 and v2.

# EXAMPLE

```
[board]
bus = 1

[chip u1]
type = LTC2990
address = 0x4c

[rail core]
sense = u1.v1-v2
shunt_ohm = 0.001
voltage = u1.v3
```

# CAVEATS

The chips have been tested only as models, never on a real bus.

# SEE ALSO

*kerjoule*(1), *kerjoule-agent*(1)
