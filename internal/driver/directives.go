package driver

import "errors"

func (j *fortranJob) writeDirectives(*Result) error {
	return errors.New("parallelize cannot write Fortran")
}
