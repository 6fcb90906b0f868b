package page

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"heddle/internal/report"
)

type figure struct {
	Caption string
	SVG     template.HTML
}

// mostDrawn bounds the regions on a roofline.
const mostDrawn = 7

func plots(sweep report.Sweep) (figures []figure, err error) {
	add := func(caption string, p *plot.Plot) error {
		canvas, svg := vgsvg.New(6.4*vg.Inch, 4*vg.Inch), strings.Builder{}
		p.Draw(draw.New(canvas))
		_, err := canvas.WriteTo(&svg)
		figures = append(figures, figure{caption, template.HTML(svg.String()[strings.Index(svg.String(), "<svg"):])}) //nolint:gosec // vgsvg escapes text
		return err
	}
	if sweep.Work != "" && len(sweep.Series()[0]) > 1 {
		p, err := throughput(sweep)
		if err != nil {
			return nil, err
		}
		if err := add("Throughput. A bar spans the runs at a point.", p); err != nil {
			return nil, err
		}
	}
	profile := sweep.Shown().Profile
	for _, c := range profile.Ceilings {
		regions := slices.DeleteFunc(slices.Clone(profile.Regions), func(r report.Region) bool {
			return r.GFlops == 0 || r.GBytes == 0 || r.OnDevice() == (c.Of == "host")
		})
		if len(regions) == 0 {
			continue
		}
		p, err := roofline(c, regions[:min(len(regions), mostDrawn)])
		if err != nil {
			return nil, err
		}
		if err := add("Roofline of the "+c.Of+", with the longest regions. Bytes are the least that a call must move.", p); err != nil {
			return nil, err
		}
	}
	return figures, nil
}

func newPlot(x, y string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = report.Printable(x), report.Printable(y)
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	sans := font.Font{Typeface: "Liberation", Variant: "Sans"}
	p.X.Label.TextStyle.Font, p.Y.Label.TextStyle.Font = font.From(sans, 11), font.From(sans, 11)
	p.X.Tick.Label.Font, p.Y.Tick.Label.Font, p.Legend.TextStyle.Font = font.From(sans, 9), font.From(sans, 9), font.From(sans, 9)
	p.Legend.Padding = 3
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{230}, color.Gray{230}
	p.Add(grid)
	return p
}

func glyph(n int) draw.GlyphStyle {
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}}
	return draw.GlyphStyle{Color: plotutil.DarkColors[(n+2)%len(plotutil.DarkColors)], Radius: 4, Shape: shapes[n%len(shapes)]}
}

func throughput(sweep report.Sweep) (*plot.Plot, error) {
	p := newPlot(sweep.Work, sweep.Work+" a second")
	p.Legend.Top, p.Legend.Left = true, true
	var ticks plot.ConstantTicks
	for n, series := range sweep.Series() {
		var data plotutil.ErrorPoints
		for _, point := range series {
			data.XYs = append(data.XYs, plotter.XY{X: point.Work, Y: point.Throughput})
			data.YErrors = append(data.YErrors, struct{ Low, High float64 }{
				point.Throughput - point.Work/slices.Max(point.Runs), point.Work/slices.Min(point.Runs) - point.Throughput,
			})
			if n == 0 {
				ticks = append(ticks, plot.Tick{Value: point.Work, Label: strconv.FormatFloat(point.Work, 'g', 5, 64)})
			}
		}
		line, marks, err := plotter.NewLinePoints(data)
		if err != nil {
			return nil, err
		}
		bars, err := plotter.NewYErrorBars(data)
		if err != nil {
			return nil, err
		}
		marks.GlyphStyle, line.Color, bars.Color = glyph(n), glyph(n).Color, glyph(n).Color
		if p.Add(line, bars, marks); series[0].Series != "" {
			p.Legend.Add(report.Printable(series[0].Series), line, marks)
		}
	}
	p.X.Tick.Marker, p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = ticks, p.X.Min/1.1, p.X.Max*1.1, 0, p.Y.Max*1.2
	return p, nil
}

func roofline(c report.Ceilings, regions []report.Region) (*plot.Plot, error) {
	p := newPlot("operations a byte", "GFLOP/s")
	p.Y.Scale, p.Y.Tick.Marker = p.X.Scale, p.X.Tick.Marker
	slowest := c.For(math.MaxInt64)
	roofs, left, right, bottom, peak := []report.Bandwidth{slowest}, 0.1, 30*c.GFlops/slowest.GBytes, math.Inf(1), c.GFlops
	for _, r := range regions {
		if b := c.For(r.Bytes / r.Calls); !slices.Contains(roofs, b) {
			roofs = append(roofs, b)
		}
		left, right, bottom = min(left, r.GFlops/r.GBytes/2), max(right, r.GFlops/r.GBytes*2), min(bottom, r.GFlops/2)
		if r.Single {
			peak = 2 * c.GFlops
		}
	}
	roof := func(name string, style int, corners ...plotter.XY) error {
		line, err := plotter.NewLine(plotter.XYs(corners))
		if err == nil {
			line.Color, line.Dashes = color.Gray{90}, plotutil.Dashes(style)
			p.Add(line)
			p.Legend.Add(name, line)
		}
		return err
	}
	for n, b := range roofs {
		name := fmt.Sprintf("%.0f GB/s on %s", b.GBytes, report.Size(b.Bytes))
		if err := roof(name, n, plotter.XY{X: left, Y: left * b.GBytes}, plotter.XY{X: peak / b.GBytes, Y: peak}, plotter.XY{X: right, Y: peak}); err != nil {
			return nil, err
		}
	}
	if peak > c.GFlops {
		if err := roof("the peak on doubles", len(roofs), plotter.XY{X: c.GFlops / slowest.GBytes, Y: c.GFlops}, plotter.XY{X: right, Y: c.GFlops}); err != nil {
			return nil, err
		}
	}
	for n, r := range regions {
		mark, err := plotter.NewScatter(plotter.XYs{{X: r.GFlops / r.GBytes, Y: r.GFlops}})
		if err != nil {
			return nil, err
		}
		mark.GlyphStyle = glyph(n)
		p.Add(mark)
		p.Legend.Add(report.Printable(fmt.Sprintf("%s:%d", filepath.Base(r.File), r.Line)), mark)
	}
	p.Y.Min, p.Y.Max = min(p.Y.Min, bottom), 1.5*p.Y.Max
	return p, nil
}
