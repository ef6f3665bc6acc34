package analysis

// Power is the energy that the whole device used. A trace cannot tell one app's share of it.
type Power struct {
	// Total sums the Rails, which are in order of energy.
	Total   *Rail    `json:"total,omitempty"`
	Rails   []Rail   `json:"rails,omitempty"`
	Battery *Battery `json:"battery,omitempty"`
	// Hottest is the thermal zone with the highest temperature.
	Hottest *Temperature `json:"hottest,omitempty"`
}

// Rail is the energy that one power rail delivered between its first and last sample.
type Rail struct {
	Name     string  `json:"name"`
	EnergyMJ float64 `json:"energy_mj"`
	MeanMW   float64 `json:"mean_mw"`
	Share    Percent `json:"energy_pct"`
	// Series is in mW. It is kept for the total and the first few rails only.
	Series Series `json:"-"`
}

// Battery is what the battery's gauge reported. What it did not is nil.
type Battery struct {
	FirstLevel *Percent `json:"first_level_pct,omitempty"`
	LastLevel  *Percent `json:"last_level_pct,omitempty"`
	// UsedMAh is the fall in charge, and is negative while charging.
	UsedMAh *float64 `json:"used_mah,omitempty"`
	// MeanMA is the mean size of the current, since vendors differ on its sign.
	MeanMA *float64 `json:"mean_current_ma,omitempty"`
	MeanMW *float64 `json:"mean_mw,omitempty"`
	// Current is in mA.
	Current Series `json:"-"`
}

// Temperature is a thermal zone's highest reading.
type Temperature struct {
	Zone    string  `json:"zone"`
	Celsius float64 `json:"celsius"`
	Ts      int64   `json:"ts_ns"`
}
