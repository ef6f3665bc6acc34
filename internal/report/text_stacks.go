package report

import "github.com/capture/capture/internal/analysis"

func (p *page) stacks(*analysis.Stacks) {}
