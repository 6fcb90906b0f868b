C     Fortran 77. Each loop marked "parallel" must run on threads.
      PROGRAM LEGACY
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      PARAMETER (N=33)
      DIMENSION W(N*N), V(N,N)
      COMMON /FIELD/ U(N,N), SCALE
      EQUIVALENCE (W(1), V(1,1))
      HALF(X) = X * 0.5D0 + SCALE
      SCALE = 3
      DO 10 J = 1, N ! parallel
      DO 10 I = 1, N
         U(I,J) = HALF(DBLE(I))                                         00000120
     &      / J
   10 V(I,J) = MOD(I*J, 7)
      DO 20 K = 2, N*N
   20 W(K) = W(K) + V(MOD(K,N)+1, K/(N+1)+1) / 9
      DO 30 J = 1, N ! parallel
         IF (J .EQ. 5) GO TO 30
         CALL AXPY(N, V(1,J), J)
   30 CONTINUE
      D O 40 J = 1, N
   40 V(1,J) = NEXT()
      WRITE (*,'(4Z17)') U, W
      WRITE (*,*) I, J, K
C     The jump leads into the inner loop, which goes on from where it last ended.
      DO 50 J = 1, N
         IF (J .EQ. 4) GO TO 50
      DO 50 I = 1, N
         U(I,J) = J
   50 CONTINUE
      WRITE (*,*) U(N,3), U(N,5)
      END

      SUBROUTINE AXPY(M, X, J)
      DOUBLE PRECISION X(*), Y, A
      COMMON /FIELD/ Y(33,33), A
      DO 10 I = 1, M
   10 Y(I,J) = Y(I,J) + A * X(I)
      END

      FUNCTION NEXT()
      DATA KOUNT /0/
      KOUNT = KOUNT + 1
      NEXT = KOUNT
      END
