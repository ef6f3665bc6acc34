package browsertest

import (
	"fmt"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Point is a place in the window.
type Point struct{ X, Y float64 }

// BePhone makes the window 390 pixels wide, with a touch screen.
func (p *Page) BePhone() {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(390, 800, chromedp.EmulateTouch))
}

// BePaper lays the page out as for printing.
func (p *Page) BePaper() {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(720, 1000))
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
	p.must(err)
	Eval[bool](p, `dispatchEvent(new Event("beforeprint"))`)
}

// Find scrolls to the first element that a selector matches, and returns the point at a share of its width.
func (p *Page) Find(selector string, share float64) Point {
	p.t.Helper()
	return Eval[Point](p, fmt.Sprintf(`{ const element = document.querySelector(%q); element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect(); ({X: box.left + box.width * %g, Y: box.top + box.height / 2}) }`, selector, share))
}

// Text returns what the first element that a selector matches shows, or "".
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return Eval[string](p, fmt.Sprintf(`{ const element = document.querySelector(%q); element?.checkVisibility() ? element.innerText : "" }`, selector))
}

// Count counts the elements that a selector matches.
func (p *Page) Count(selector string) int {
	p.t.Helper()
	return Eval[int](p, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// Hover moves the pointer.
func (p *Page) Hover(at Point) {
	p.t.Helper()
	p.Do(chromedp.MouseEvent("mouseMoved", at.X, at.Y))
	p.settle()
}

// Press gives an element the focus, and presses keys.
func (p *Page) Press(selector, keys string) {
	p.t.Helper()
	p.Do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// Touch puts fingers down at the first points, moves them through the others, and lifts them.
func (p *Page) Touch(steps ...[]Point) {
	p.t.Helper()
	kind := input.DispatchTouchEventTypeTouchStart
	for _, fingers := range append(steps, nil) {
		touched := []*input.TouchPoint{}
		for _, finger := range fingers {
			touched = append(touched, &input.TouchPoint{X: finger.X, Y: finger.Y, ID: new(float64(len(touched)))})
		}
		if fingers == nil {
			kind = input.DispatchTouchEventTypeTouchEnd
		}
		_, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: touched})
		p.must(err)
		p.settle()
		kind = input.DispatchTouchEventTypeTouchMove
	}
}

// settle waits for pointer events, which a browser holds until its next frame.
func (p *Page) settle() {
	p.t.Helper()
	Eval[float64](p, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
}

// ExpectNothingCutOff fails the test if the page or one of its tables is wider than its place.
func (p *Page) ExpectNothingCutOff(what string) {
	p.t.Helper()
	if wide := Eval[[]string](p, `{ for (const details of document.querySelectorAll("details")) details.open = true;
		[document.documentElement, ...document.querySelectorAll(".scroll")].filter((e) => e.scrollWidth > e.clientWidth + 1)
		.map((e) => e.textContent.trim().slice(0, 60)) }`); len(wide) > 0 {
		p.t.Errorf("%s is cut off at the side: %q", what, wide)
	}
}
